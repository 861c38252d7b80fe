sluice_tablegen(Amdaie.td Dialect Attrs Types Ops DIALECT amdaie)
sluice_tablegen(Hal.td Dialect Attrs Ops DIALECT hal)
