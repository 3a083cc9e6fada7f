import ast

from conftest import ROOT

PACKAGE = ROOT / "lmnet_tf"
BASE = {"errors", "files", "parallel", "extras", "muting", "progress", "zoo"}
MAY_IMPORT = {
    "runtime": set(),
    "models": set(),
    "simulation": {"runtime", "media"},
    "media": {"runtime"},
    "batch": {"runtime", "media"},
    "data": {"runtime", "media"},
    "scoring": {"runtime", "media", "data"},
    "training": {"runtime", "models", "media", "data", "scoring", "detector"},
    "deploy": {"runtime", "media", "models"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    for part, allowed in MAY_IMPORT.items():
        for path in (PACKAGE / part).rglob("*.py"):
            for name in imports(path):
                assert name[0] != "absl", path
                assert name[0] != "tensorflow" or part in ("data", "training", "deploy"), path
                assert name[0] not in ("av", "PIL") or part == "media", path
                assert name[0] != "lmnet_tf" or name[1] in BASE | allowed | {part}, path
    for name in BASE:
        assert {i[1] for i in imports(PACKAGE / f"{name}.py") if i[0] == "lmnet_tf"} <= BASE
