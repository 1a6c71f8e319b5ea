"""The quantum language models that are not compiled diagrams. `qnlpc.model.KINDS` names those of the commands."""
