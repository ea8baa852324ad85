"""Response distributions and link functions, as plain functions of arrays."""

from glmstab.families.distributions import FAMILY_LINKS, Family, get_family
from glmstab.families.links import LINKS, Link

__all__ = ["FAMILY_LINKS", "LINKS", "Family", "Link", "get_family"]
