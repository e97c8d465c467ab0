import logging
import sys

from fastvec.training.progress import Progress


def test_the_log_goes_through_logging_and_shows_once(capsys, caplog, monkeypatch):
    Progress(True).note("shown")
    Progress(False).note("quiet")
    assert capsys.readouterr().err == "shown\n"
    assert caplog.record_tuples == [("fastvec", logging.INFO, "shown")]
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(sys.stderr)])
    Progress(True).note("once")
    assert capsys.readouterr().err == "once\n"


def test_a_program_can_silence_the_log(capsys, caplog):
    with caplog.at_level(logging.WARNING, "fastvec"):
        Progress(True).note("hidden")
    assert capsys.readouterr().err == ""
