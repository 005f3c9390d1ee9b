"""Maximum likelihood difference scaling. docs/how-to/difference-scaling.md is the manual."""
