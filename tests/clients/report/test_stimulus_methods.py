import pytest

from psyrig.clients.report.stimulus_methods import sound_methods, stimulus_methods
from support.core import planned
from support.sounds import check_rows, noise, save

GABORS = """
stimuli.rows = [{ name = "a", frequency_cpd = 1, duration_s = 0.2 }, { name = "b", frequency_cpd = 4 }]
picture = { pattern = "gabor", sd_deg = 1, contrast = 0.25, duration_s = 0.5, envelope = "cosine", envelope_s = 0.05 }
"""
TONES = """
stimuli.rows = [{ name = "a", generator = "tone", frequency_hz = 500 }, { name = "b", generator = "noise" }]
sound = { level_db_spl = 60, gap_s = 0.3 }
"""
WITH_A_DISC = TONES.replace(
    " }]", ', asynchrony_s = 0.1 }, { name = "c", pattern = "disc", size_deg = 1, role = "context" }]'
)
TRACK = 'procedure = {{ name = "threshold", vary = "{}", range = {} }}'


def test_the_methods_say_what_was_generated_ramped_and_filtered(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 1))
    rows = [{"generator": "tone", "masker": "noise", "snr_db": 0}, {"file": "a.wav", "anchor_hz": 3500, "ramp_s": 0.02}]
    text = " ".join(sound_methods(check_rows(tmp_path, rows)[0]))
    for words in ("generated tones and Gaussian noise", "unweighted", "ramp of 10 to 20 ms", "low-passed at 3.5 kHz"):
        assert words in text


@pytest.mark.parametrize(
    ("study", "said", "unsaid"),
    [
        (GABORS, ["Gabor patches", "(SD 1°), 1 to 4 cycles", "contrast of 0.25", "0.2 to 0.5 s", "ramps of 0.05"], []),
        (GABORS + TRACK.format("contrast", [0.01, 0.5]), ["0.2 to 0.5 s", "blank of 0.5 s"], ["contrast of", "Sounds"]),
        (TONES, ["Sounds were 0.3 s apart, at 60 dB SPL."], ["pictures"]),
        (WITH_A_DISC, ["Each stimulus came with a picture", "began 0 to 0.1 s after", "discs", "0.3 s apart"], []),
        (
            WITH_A_DISC + TRACK.format("asynchrony_s", "[0.01, 0.3], standard.asynchrony_s = 0"),
            ["came with a picture"],
            ["began"],
        ),
        (GABORS + TRACK.format("contrast", '[0.01, 0.5], task = "yes-no"'), ["Gabor"], ["blank"]),
        (TONES + TRACK.format("level_db_spl", '[0, 60], task = "yes-no"'), ["Sounds were at"], ["apart"]),
        (TONES + "design.switching = true", ["Sounds were at 60 dB SPL."], ["apart"]),
        (TONES + TRACK.format("level_db_spl", [0, 60]), ["unless their row or the procedure set another"], []),
    ],
)
def test_they_give_the_stimulis_own_values_and_none_that_a_track_varied(tmp_path, study, said, unsaid):
    (tmp_path / "study.toml").write_text(f'question = "Which?"\n{study}', "utf-8")
    plan = planned(tmp_path / "study.toml")
    methods = " ".join(stimulus_methods(plan.started(), plan.sources))
    assert [words for words in (*said, *unsaid) if words in methods] == said
