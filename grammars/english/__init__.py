"""The default front end: a small neural dependency parser whose trees are converted to CCG."""

from qnlpc.grammars.english.parser import MAX_WORDS, EnglishParser, check_length
from qnlpc.ir.derivation import with_root

__all__ = ["MAX_WORDS", "EnglishParser", "check_length", "with_root"]
