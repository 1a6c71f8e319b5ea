"""Turn networks into kernel calls: their order, their price, and which of them to compile."""
