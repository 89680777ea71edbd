"""How Python becomes machine code here: decorators, records, pointers and the disk cache."""
