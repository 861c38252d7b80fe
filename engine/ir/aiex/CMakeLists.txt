sluice_tablegen(Aiex.td Dialect Types DIALECT aiex)
sluice_tablegen(CommandOps.td Ops)
sluice_tablegen(TaskOps.td Ops)
sluice_tablegen(ShorthandOps.td Ops)
