"""The device, the cores and the memory that the stages run on."""
