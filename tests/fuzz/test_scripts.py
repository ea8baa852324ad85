from tests.fuzz.scripts import script, translated


def test_random_scripts_translate_or_are_refused():
    assert 100 < sum(bool(translated(script(number))) for number in range(600)) < 550
