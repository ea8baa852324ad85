"""Record `rms::validate(bw = TRUE)`: python -m tests.oracle.record_validate_fastbw"""

from tests import datasets
from tests.oracle.record_searches import BIRTHWT, PIMA, SWISS, USCRIME
from tests.oracle.rscript import ask_r, record

B, SEED = 40, 11
# The data and formula, glmstab's options, and the further arguments of `validate`.
CASES = {
    "lrm": (*PIMA, "binomial, fastbw", {}),
    "lrm-p": (*PIMA, "binomial, fastbw, alpha=0.1", {"rule": "p", "sls": 0.1}),
    "lrm-individual": (*BIRTHWT, "binomial, fastbw(type=individual)", {"type": "individual"}),
    "lrm-empty-models": (datasets.birthwt, "low ~ age + lwt + race + ftv", "binomial, fastbw", {}),
    "ols": (*USCRIME, "fastbw", {}),
    "ols-p-individual": (*SWISS, "fastbw(type=individual), alpha=0.05", {"rule": "p", "type": "individual"}),
}

if __name__ == "__main__":
    question = {
        name: {"data": datasets.for_r(load()), "formula": formula, "logistic": "binomial" in options}
        | {"B": B, "seed": SEED, "arguments": arguments}
        for name, (load, formula, options, arguments) in CASES.items()
    }
    record("validate_fastbw", ask_r("validate_fastbw.R", question))
