"""Likely foreign keys and enumerations, concluded from what the stages have stored."""
