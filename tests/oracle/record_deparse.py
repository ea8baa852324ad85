"""Record how R parses and prints expressions."""

import random

from tests.oracle.rscript import ask_r, record

WRITTEN = r"""
x**2 ; -2^2 ; 2^-x^3 ; -a:b ; !a==b ; a+!b+c ; a==!b ; !a&b|c ; a%%2 ; a%/%2 ; a%in%c(1,2) ; a-b-c ; a/b*c ; ((a))
ns(age,df=3) ; cut(x,c(-Inf,0,Inf),right=FALSE) ; relevel(factor(g),ref='b') ; f() ; f(`a b`=1) ; `log`(x) ; poly(x,2L)
100000 ; 10000 ; 123456 ; 1200000 ; 1e15 ; 123456789012345678 ; 0.0001 ; 0.001 ; 0.00012 ; .5 ; 5. ; 1.50 ; 1e-300 ; 0
0.1234567890123456789 ; 1E3 ; 1e+3 ; 99999.99999999999999 ; 1e999 ; 007 ; 0.30000000000000004
`a b` ; `a` ; `if` ; `2x` ; `_a` ; `.2` ; .a ; a.b_c ; `a\`b` ; `a\\b` ; `TRUE` ; T ; NA ; yield ; `a|b,c#d`
'a"b' ; "a'b" ; "a\\b" ; "a\tb\n" ; "\x41\101" ; "\u0041" ; "\001" ; "" ; "#|,"
"""
OPERATORS = ["+", "-", "*", "/", "^", ":", "%%", "%/%", "%in%", "&", "|"]


def drawn(rng, size):
    if size == 1:
        return rng.choice(["", "", "", "-", "+", "!"]) + rng.choice("abc2")
    left = rng.randrange(1, size)
    if rng.random() < 0.2:
        return f"({drawn(rng, left)} {rng.choice(['<', '>=', '==', '!='])} {drawn(rng, size - left)})"
    return f"{drawn(rng, left)} {rng.choice(OPERATORS)} {drawn(rng, size - left)}"


if __name__ == "__main__":
    rng = random.Random(1)
    cases = [case for line in WRITTEN.strip().splitlines() for case in line.split(" ; ")]
    cases += [drawn(rng, rng.randrange(2, 7)) for _ in range(200)]
    record("deparse", dict(zip(cases, ask_r("deparse.R", cases), strict=True)))
