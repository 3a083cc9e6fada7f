"""The tables of saliency scores, ours and published ones."""

from collections.abc import Sequence

from experiments import results
from lmnet_tf.scoring.tables import COLUMNS, Record, markdown

TITLES = {
    "msra-b": "MSRA-B",
    "ecssd": "ECSSD",
    "duts": "DUTS-TE",
    "pascal-s": "PASCAL-S",
    "hku-is": "HKU-IS",
    "dut-omron": "DUT-OMRON",
}

_PEERS = (
    "InSPyReNet (Kim et al., 2022)",
    "U2-Net (Qin et al., 2020)",
    "U2-Net-p (Qin et al., 2020)",
    "EDN-Lite (Wu et al., 2022)",
)
_METRICS = "max_f", "mae", "max_f_per_image", "adaptive_f", "weighted_f", "s_measure", "e_measure"


def scored(values: Sequence[float]) -> str:
    return " / ".join(f"{value:.3f}".lstrip("0") for value in values)


def scores() -> list[Record]:
    return [results.load(path.stem) for path in sorted(results.FOLDER.glob("score_*.json"))]


def _measured(*models: str) -> list[list[str]]:
    return [
        [f"`{name}`", TITLES[record["dataset"]], *(scored([record[m]]) for m in _METRICS)]
        for name in models
        for record in scores()
        if record["model"] == name
    ]


def _card(*models: str, paper: str = "", metrics: Sequence[str] = ("max_f", "mae")) -> str:
    """Our scores, and a paper's; published.json has those in the order of `metrics`."""
    rows = _measured(*models)
    for dataset, values in results.load("published").get(paper, {}).items():
        given = {metric: scored([value]) for metric, value in zip(metrics, values, strict=True)}
        rows.append([f"{paper}, published", TITLES[dataset], *(given.get(m, "") for m in _METRICS)])
    rows.sort(key=lambda row: list(TITLES.values()).index(row[1]))
    return markdown(["", "set", *(COLUMNS[metric] for metric in _METRICS)], rows)


def _peers() -> str:
    published, sets = results.load("published"), ("ecssd", "duts", "pascal-s")
    rows = [[name, *(scored(published[name].get(one, ())) for one in sets)] for name in _PEERS]
    peer = results.load("score_u2netp_ecssd")
    rows.append(["U2-Net-p, as measured here", scored([peer["max_f"], peer["mae"]]), "", ""])
    return markdown(["maxF / MAE", *(TITLES[one] for one in sets)], rows)


def _ablations() -> str:
    paper = results.load("published")["LMNet's Table III"]
    rows = []
    for name, one in results.load("ablations").items():
        ours = (
            f"{one['parameters'] / 1e6:.2f} M",
            f"{one['multiply_adds'] / 1e9:.2f} G",
            f"{one['milliseconds']:.1f} ms",
        )
        theirs = paper.get(name)
        costs = [f"{a} ({b})" for a, b in zip(ours, theirs, strict=True)] if theirs else ours
        rows.append([name, f"{one['max_f']:.4f}", f"{one['mae']:.4f}", *costs])
    header = "measured (published)", "maxF", "MAE", "parameters", "multiply-adds", "network"
    return markdown(header, rows)


def accuracy_tables() -> dict[str, str]:
    return {
        "peers": _peers(),
        **{
            f"scores_{name}": _card(name, f"{name}-int8")
            for name in ("lmnet-edge", "lmnet-nano", "lmnet-large")
        },
        "scores_lmnet": _card("lmnet", "lmnet-paper", paper="LMNet (Huang et al.)"),
        "scores_gma": _card("gma", paper="GMA (Ngo et al.)", metrics=("max_f", "s_measure", "mae")),
        "ablations": _ablations(),
    }
