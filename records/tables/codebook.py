"""What each column of an export means."""

from typing import NamedTuple

from ...protocol.responses.prompt import Row

MEANINGS = {
    "study": "The study's name, with a number if these sessions cannot share a scale with its others.",
    "participant": "The participant's ID.",
    "simulated": "The session ran on the virtual rig, or a simulated observer answered.",
    "slot": "The participant's place in the counterbalanced design, from 1.",
    "sampler": "What chose the questions.",
    "adaptive_columns": "The columns of the stimuli by which the sampler shared what it learnt, joined by |.",
    "sitting": "The sitting that the design puts the block in, from 1.",
    "block": "The block in the participant's own order, from 1. Block 0 is the practice.",
    "attribute": "The attribute that the block asks about, if the study has several.",
    "group": "The group of stimuli that the block compares, if the study has several.",
    "question": "The question's number in the session, from 1, practice included.",
    "shown": "The stimuli, joined by |: in presentation order, or by position if they stood side by side.",
    "chosen": "The stimulus that was chosen.",
    "first": "The first stimulus of a pair, or the one at the lower position if they stood side by side.",
    "second": "The second stimulus of a pair, or the one at the higher position if they stood side by side.",
    "sequential": "The stimuli came one after another, not side by side.",
    "chosen_interval": "The interval of the chosen stimulus, from 1. Empty if they stood side by side.",
    "first_side": "The side of the first stimulus of a pair, or of its button. Empty in a study of larger sets.",
    "chosen_side": "The side of the chosen stimulus of a pair, or of its button.",
    "positions": "The place on the screen of each stimulus in `shown`, or of its button, from 1, joined by |.",
    "chosen_position": "The place on the screen of the chosen stimulus, or of its button, from 1.",
    "pick": "1 for the first choice from a set; above 1 while a ranking goes on with the rest of it.",
    "response_time_s": "Seconds from the end of the last interval, or from the onset of stimuli side by side.",
    "attempt": "Above 1 if the question was interrupted, spoilt, repeated or undone before.",
    "replays": "How often the participant asked to hear something again.",
    "clean": "The presentation had no dropped frame, no underrun and no late start.",
    "dropped_frames": "Frames that the screen dropped during the presentation.",
    "underruns": "Audio underruns during the presentation.",
    "late": "The presentation began noticeably later than it was due.",
    "calibration": "The profile of each device that presented the stimuli, joined by |; uncalibrated if one had none.",
    "image_scale": "Screen pixels per pixel of an image file; the least, if the study's images differ in that.",
    "max_image_scale": "The greatest. Both are 1 only if every image was shown pixel for pixel.",
    "practice": "The question was for practice.",
    "retracted": "The experimenter undid the response, and the question was asked again.",
    "spoilt": "The presentation had an audio underrun, or a timed picture was more than 5% off its duration or 30 ms "
    "out of step with a sound.",
    "replaced": "Another participant took over this one's slot in the design.",
    "device": "The driver that took the response.",
    "button": "The device's own name for the button or key.",
    "files": "The file of each stimulus in `shown`, joined by |.",
    "utc": "When the response was recorded, by the wall clock, in ISO 8601.",
    "procedure": "The kind of task, which chose the trials.",
    "adaptive": "The trials followed from the responses.",
    "reference": "The stimulus that the others were compared with.",
    "correct_answer": "What `answer`, or else `chosen`, should have been.",
    "correct": "The response was the correct one. Empty if none came in time.",
    "in_time": "The response came within the time limit. If not, `chosen` is empty.",
    "grade": "How much the second stimulus of a pair was preferred to the first, from -3 to 3.",
    "stimulus": "The stimulus that was rated. A page of sliders has a row for each.",
    "rating": "Its rating.",
    "answer": "The response in the task's own word: yes, test, an interval's number. Empty if none came in time.",
    "task": "The kind of task in a threshold study, by which its answers are analysed.",
    "alternatives": "How many answers there were to choose from.",
    "conditions": "The columns that tell the conditions apart, joined by |.",
    "condition": "The stimulus row that was tested.",
    "parameter": "What the procedure varied.",
    "level": "Its value, or the difference from the standard. In a trial without a signal, where the track stood.",
    "unit": "The unit of `level`.",
    "spacing": "Whether levels were tracked by their differences (linear) or their ratios (log).",
    "target": "The proportion that defines the threshold.",
    "method": "What chose the levels: bayes, up-down or constant.",
    "track": "Which of the condition's tracks the trial belongs to, from 1.",
    "hardest": "The end of the track's range at which the task is hardest, or the test is chosen least.",
    "easiest": "The other end.",
    "expected_width": "The width of the psychometric function that the track expected. With log spacing, a factor.",
    "curve": "The column along which the tracks shared what they learnt.",
    "signal": "The trial had a signal, or two different stimuli. False in a catch trial.",
    "standard": "The standard's value of the parameter, in a match.",
    "roved": "A parameter was drawn at random for each interval or trial.",
    "s1": "The level of the first stimulus in `shown`, from 1, in a trial of difference scaling.",
    "s2": "That of the second.",
    "s3": "That of the third.",
    "s4": "That of the fourth, in a quadruple.",
    "check": "catch, repeat or null_pair for a trial that checks the participant. No scale rests on it.",
    "excluded": "The participant fails a screening rule that the study declares.",
    "role": "What the rated stimulus is on its page, such as the hidden reference or an anchor.",
    "listening_s": "How long each stimulus in `shown` was listened to while switching, joined by |.",
    "reference_listening_s": "How long the reference was listened to.",
    "left_db_spl": "The equivalent level of each sound at the left ear, joined by |; for a rating, that of its own "
    "stimulus. Empty where it was silent.",
    "right_db_spl": "The same at the right ear.",
    "levels_estimated": "Those levels rest on a maker's sensitivity, not on a measurement of sound.",
    "picture_onset_s": "With sound and picture, each picture's real onset after the trial's first, joined by |.",
    "sound_onset_s": "The same for each sound.",
    "real_asynchrony_s": "How much later than its picture each sound really began, if there were as many of both.",
}
TYPES = {bool: "logical", int: "integer", float: "number", str: "text"}
LEADING_COLUMNS = ["study", "participant", "shown", "chosen", "first", "second"]


class Variable(NamedTuple):
    name: str
    type: str  # empty if no row has a value
    unit: str
    description: str


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row)) or LEADING_COLUMNS


def codebook(rows: list[Row]) -> list[Variable]:
    variables = []
    for column in columns_of(rows):
        kind = next((TYPES[type(value)] for row in rows if (value := row.get(column)) is not None), "")
        variables.append(Variable(column, kind, _unit(column), _meaning(column)))
    return variables


def _unit(column: str) -> str:
    if column not in MEANINGS:
        return ""
    return "s" if column.endswith("_s") else "dB SPL" if column.endswith("_db_spl") else ""


def _meaning(column: str) -> str:
    if column in MEANINGS:
        return MEANINGS[column]
    match column.partition("_"):
        case "shown", _, key:
            return f"The stimulus table's column '{key}' for each stimulus in `shown`, joined by |."
        case "form", _, key:
            return f"The participant's answer to the field '{key}' of a form."
        case "chosen", _, key:
            key = key.removeprefix("stimulus_") if key.replace("stimulus_", "chosen_") in MEANINGS else key
            return f"The stimulus table's column '{key}' for the chosen stimulus."
    return f"The procedure's own column '{column}', or the stimulus table's that makes groups or curves."
