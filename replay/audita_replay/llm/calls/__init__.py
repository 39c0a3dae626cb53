"""One recorded model call, run again with some of its inputs left out."""
