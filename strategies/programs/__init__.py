"""Outside programs as seats: on a pipe, or as clients of the UEC contest."""
