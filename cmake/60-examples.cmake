# The examples.
hlofuse_add_program(first examples/first.c)
hlofuse_add_program(demo examples/demo.c)
