"""The last stage: how likely it is that two texts, which no guard objects to, have one answer."""
