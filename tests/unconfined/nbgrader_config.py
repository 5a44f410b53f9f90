c = get_config()  # noqa: F821
c.Confinement.mode = "if_possible"
