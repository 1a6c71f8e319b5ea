"""Conversions to and from other libraries. The module named after each library is the way in."""
