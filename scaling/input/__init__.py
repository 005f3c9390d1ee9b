"""From a table to `Choices`: its forms, the rows that count, its blocks, and what it says of the stimuli."""
