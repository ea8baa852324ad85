"""Ask R a question and record its answer, so that the tests can compare with R without running it."""

import json
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def ask_r(script, question):
    """Run `Rscript script question.json answer.json`, and return the answer."""
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "question.json"), Path(folder, "answer.json")
        asked.write_text(json.dumps(question))
        subprocess.run(["Rscript", HERE / script, asked, answered], check=True)
        return json.loads(answered.read_text())


def record(topic, answers):
    """Store a mapping from cases to R's answers, a case a line."""
    lines = (f"{json.dumps(case)}: {json.dumps(answer, separators=(',', ':'))}" for case, answer in answers.items())
    (HERE / "answers" / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def recorded(topic):
    return json.loads((HERE / "answers" / f"{topic}.json").read_text())
