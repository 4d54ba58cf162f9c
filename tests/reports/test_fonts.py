"""Names in any script are drawn without a warning for each letter."""

from dataclasses import replace

from matplotlib.font_manager import fontManager

import bayesbounds as bb

IN_STIX_ONLY, IN_NO_FONT = "\U0001d4b6", "\U00013000\U00030000"


def test_a_letter_that_the_usual_font_lacks_comes_from_another(tmp_path, caplog):
    bb.certify({f"a{IN_STIX_ONLY}": [1, 0], "b": [1, 1]}).plot(tmp_path / "a.svg")
    assert "LastResort" not in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert not caplog.records


def test_letters_that_no_font_has_are_named_once(tmp_path, caplog, recwarn, monkeypatch):
    monkeypatch.setattr("bayesbounds.reports.fonts._installed_families", lambda: ["DejaVu Serif"])
    bb.certify({IN_NO_FONT: [1, 0], "b": [1, 1]}).plot(tmp_path / "a.svg")
    assert "LastResort" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert not recwarn
    assert ["No installed font" in record.message for record in caplog.records] == [True]


def test_a_family_without_a_normal_weight_serves_too(tmp_path, caplog, monkeypatch):
    plain = [font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)]
    usual = [font for font in plain if font.name == "DejaVu Sans" or "Last Resort" in font.name]
    medium = [replace(f, name="Medium Only", weight=500) for f in plain if f.name == "STIXGeneral"]
    monkeypatch.setattr(fontManager, "ttflist", usual + medium)
    monkeypatch.setattr("bayesbounds.reports.fonts.findSystemFonts", list)
    bb.certify({f"a{IN_STIX_ONLY}": [1, 0], "b": [1, 1]}).plot(tmp_path / "a.svg")
    assert "LastResort" not in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert not caplog.records
