"""Every widget is made of these parts. A whole widget looks like this:

    def draw_row(text: str) -> str:
        [size] = whole_numbers(text, "size", low=1, high=12, most=1)
        cells = [linked(svg.cell(10 + 34 * i, 10, i, colour(0)), f"x{i}") for i in range(size)]
        return picture(cells, 440, 50, f"A row of {size} numbers.")

    def row_explorer() -> Explorer:
        return Explorer(draw_row, {"text": text_box("size", "4")})

svg       shapes and text, in the colours of `course.palette`
axes      the scales of a plot, and curves on them
page      hover links, and the HTML around a drawing
controls  text boxes, sliders, and reading what was typed
explorer  controls + a drawing function = a widget
quiz      an explorer's "your turn" mode, which marks the numbers that a learner types
still     the picture as a saved notebook keeps it
attempt   calls a learner's answer, whatever it does
answers   follows that answer as it is mended, and praises it only if it passes its check

A picture of a learner's work passes it as `Explorer(..., answers={"f": f})`, calls it through
`attempt`, and says that it is right only through `praise`.
"""
