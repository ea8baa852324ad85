"""`python -m glmstab` is the command `glmstab`."""

from glmstab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
