import re
import shutil

from conftest import COFFEE, ROOT

from experiments.reporting.reproduce import pages


def test_the_tables_are_those_of_the_results():
    for path, text in pages().items():
        assert path.read_text() == text, f"{path.name} is out of date; run make reproduce"


def test_links_lead_somewhere():
    for path in pages():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text()):
            assert (path.parent / target).exists(), f"{path.name}: {target}"


def test_the_prediction_snippets_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(COFFEE, "photo.jpg")
    for page in ("README.md", "docs/predict.md"):
        (snippet,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        names = {}
        exec(snippet, names)
        assert names["found"].objects()
