import os

import lit.formats

config.name = "Sluice"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params["scratch"]
config.environment["PATH"] = os.pathsep.join(
    [lit_config.params["bin"], lit_config.params["tools"], config.environment["PATH"]])
