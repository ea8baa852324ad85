from collections import Counter

from tests.fuzz.fuzzer import case, frame, outcome


def test_only_the_package_s_own_errors_escape():
    data = frame()
    counts = Counter(outcome(*case(number), data) for number in range(150))
    assert min(counts[each] for each in ("ran", "refused as text", "refused with data")) > 15
