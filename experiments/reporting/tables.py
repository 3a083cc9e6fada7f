"""All tables of the README and docs/, from experiments/results/."""

from experiments import results
from experiments.reporting.accuracy_tables import accuracy_tables, scored
from experiments.reporting.picking_tables import picking_tables
from experiments.reporting.robot_tables import robot_tables
from experiments.reporting.speed_tables import speed_tables, timed
from lmnet_tf.scoring.tables import markdown
from lmnet_tf.zoo import BUNDLED, MODELS


def _accuracy(name: str) -> str:
    if MODELS[name].separates:
        ways = results.load("picking")["test"][name]
        overlaps = (f"{scored([one['overlap_f']])} {way}" for way, one in ways.items())
        return f"OSD overlap F {', '.join(overlaps)}"
    record = results.load(f"score_{name}_ecssd")
    return f"ECSSD {scored([record['max_f'], record['mae']])}"


def _choice() -> str:
    speed, peer = results.load("speed"), results.load("score_u2netp_ecssd")
    rows = [
        [f"`{name}`", MODELS[name].summary, _accuracy(name), timed(speed, "1", name)]
        for name in BUNDLED
    ]
    theirs = f"ECSSD {scored([peer['max_f'], peer['mae']])}"
    rows.append(["U2-Net-p", "a peer", theirs, f"{speed['milliseconds']['1']['u2netp']:.0f} ms"])
    return markdown(["`--model`", "for", "accuracy", "a frame on one core"], rows)


def tables() -> dict[str, str]:
    """Each table, by the name that marks its place."""
    networks = [
        [f"`{m.name}`", m.encoder, m.framing, ", ".join(m.outputs), m.recipe, m.summary]
        for m in MODELS.values()
    ]
    return {
        "choice": _choice(),
        "models": markdown(
            ["`--architecture`", "encoder", "framing", "outputs", "`make`", "for"], networks
        ),
        **accuracy_tables(),
        **robot_tables(),
        **picking_tables(),
        **speed_tables(),
    }
