"""Files that a release wrote must open in every later one. Never rewrite those in stored/: add a folder."""

import pytest
from support import ROOT, read_csv

from hitl_sim import load_rig, simulate

STORED = sorted((ROOT / "test" / "stored").iterdir())
pytestmark = pytest.mark.parametrize("folder", STORED, ids=[folder.name for folder in STORED])


def test_the_rig_as_typed_and_as_written_beside_a_bag(folder):
    typed, written = load_rig(folder / "as_typed.yaml", {"simulation.duration": 0.6}), load_rig(folder / "rig.yaml")
    assert typed.fingerprint() == written.fingerprint()
    assert (written.cylinders["ram"].bore, written.cylinders["ram"].rod) == (0.063, 0.036)


def test_the_bag_exports_whole(folder, cli, tmp_path):
    decoder = pytest.importorskip("mcap_ros2.decoder").DecoderFactory()
    from mcap.reader import make_reader

    assert cli("export", folder, "--csv", "bag.csv")[0] == 0
    table, last = read_csv(tmp_path / "bag.csv"), {}
    with next(folder.glob("*.mcap")).open("rb") as file:
        for _, channel, _, message in make_reader(file, decoder_factories=[decoder]).iter_decoded_messages():
            if "/traces/" in channel.topic:
                last.update(zip(message.name, message.position, strict=True))
    assert table["time"] == pytest.approx([0.02 * row for row in range(31)])
    assert {name: table[name][-1] for name in last} == last


@pytest.mark.parametrize(("source", "duration"), [(".", 0.6), ("offline.csv", 0.05)])
def test_the_commands_replay(folder, cli, tmp_path, source, duration):
    cli("export", folder, "--csv", "bag.csv")
    recorded = read_csv(tmp_path / "bag.csv" if source == "." else folder / source)
    again = simulate(load_rig(folder / "rig.yaml"), replay=folder / source)
    assert again["time"][-1] == pytest.approx(duration)
    assert again["ram.input_voltage"][-1] == recorded["ram.input_voltage"][-1] != 0
