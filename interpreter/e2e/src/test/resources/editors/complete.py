"""Prints what jedi offers at the end of each text, and from which file, for an interpreter."""
import sys

import jedi

environment = jedi.create_environment(sys.argv[1], safe=False)
for text in sys.argv[2:]:
    for completion in jedi.Script(text, environment=environment).complete():
        print(completion.name, completion.module_path)
