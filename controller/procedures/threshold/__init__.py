"""The procedure `threshold`: tasks with a correct answer, and points of subjective equality.
docs/how-to/thresholds.md is the manual.

    settings       the study's `[procedure]` table
    tasks          what each task presents, and how it is answered
    conditions     from the stimulus rows to the parameters of each interval
    trials         from a condition and a level to a trial
    parts          the practice, a track, and the tracks of a curve
    procedure      a block, in which these interleave
    observer       the simulated one
    words          what `check`, the monitor and a report say
"""
