# The core's figures in base graphics. The core has chosen the limits, ticks and colours.

# Sizes come in points. R's lines are in 96ths of an inch, and its symbols 3/4 of their font's size.
lwd_in_point <- 96 / 72
symbol_in_font <- 0.75
symbols <- c(points = 16, crosses = 4)

# The tables of a figure, with its `legend`, `caption` and number of `columns`.
figure_of <- function(object, kind, x, group, terms, grid, level, seed, folds = NULL) {
  if (inherits(object, "linkfit_path")) {
    return(figure_of_path(object))
  }
  if (isTRUE(kind %in% c("fit", "effects"))) {
    refuse_outside_terms(object)
  }
  folded <- isTRUE(kind %in% c("calibration", "lift"))
  result <- ask(
    object,
    "plot",
    kind = kind,
    x = x,
    group = group,
    terms = terms,
    grid = grid_axes(grid),
    level = level,
    seed = seed_or_random(seed),
    folds = folds,
    columns = if (folded) columns_to_fold(object, group) else own_columns(object)
  )
  as_figure(result)
}

as_figure <- function(result) {
  figure <- c(result$values, result$tables)
  # A missing place ends one line or polygon and starts the next.
  drawn <- is.finite(figure$marks$x) & is.finite(figure$marks$y)
  figure$marks$piece <- cumsum(!drawn)
  figure$marks <- figure$marks[drawn, ]
  figure
}

# Each layer that has marks, as a list with those among its members.
layers_of <- function(figure) {
  lapply(unname(split(figure$marks, figure$marks$layer)), function(marks) {
    c(figure$layers[marks$layer[1] + 1, ], list(marks = marks))
  })
}

plot.linkfit <- function(
  x,
  kind = "diagnostics",
  along = NULL,
  group = NULL,
  terms = NULL,
  grid = NULL,
  level = 0.95,
  seed = 1,
  folds = NULL,
  ...
) {
  chkDots(...)
  figure <- figure_of(x, kind, along, group, terms, grid, level, seed, folds)
  before <- graphics::par(c("mfrow", "cex", "mex", "mar", "oma", "ps", "mgp", "tcl"))
  on.exit(graphics::par(before))
  graphics::par(mfrow = c(ceiling(nrow(figure$panels) / figure$columns), figure$columns))
  graphics::par(cex = 1, ps = 9, mgp = c(0, 0.4, 0), tcl = -0.25)

  caption <- wrapped(figure$caption, graphics::par("din")[1] - 0.2)
  keys <- figure$keys
  legend_width <- if (nrow(keys) > 0) widest(c(figure$legend, keys$label)) + 0.55 else 0
  graphics::par(omi = c(0.15 * length(caption) + 0.1, 0, 0, legend_width), mai = margins_of(figure))
  layers <- layers_of(figure)
  for (number in seq_len(nrow(figure$panels)) - 1) {
    draw_frame(figure$panels[number + 1, ], figure$ticks[figure$ticks$panel == number, ])
    lapply(Filter(function(layer) layer$panel == number, layers), draw_layer)
  }
  draw_caption(caption)
  if (nrow(keys) > 0) {
    draw_legend(figure$legend, keys, legend_width)
  }
  invisible(x)
}

plot.linkfit_posterior <- function(x, kind = "posterior", ...) plot.linkfit(x, kind, ...)

widest <- function(texts) max(0, graphics::strwidth(texts, "inches"))

# The device may be narrower than the page that the core broke the lines for.
wrapped <- function(text, inches) {
  text <- gsub("\n", " ", text, fixed = TRUE)
  if (widest(text) <= inches) text else strwrap(text, 0.9 * nchar(text) * inches / widest(text))
}

# In inches. The panels share them, so that they line up.
margins_of <- function(figure) {
  ticks <- figure$ticks
  upright <- ticks$axis == "x" & figure$panels$upright[ticks$panel + 1] == 1
  c(
    max(0.15, widest(ticks$label[upright])) + 0.35,
    widest(ticks$label[ticks$axis == "y"]) + 0.42,
    if (any(nzchar(figure$panels$title))) 0.3 else 0.15,
    0.2
  )
}

draw_frame <- function(panel, ticks) {
  x <- ticks[ticks$axis == "x", ]
  y <- ticks[ticks$axis == "y", ]
  graphics::plot.new()
  graphics::plot.window(
    c(panel$x_low, panel$x_high),
    c(panel$y_low, panel$y_high),
    xaxs = "i",
    yaxs = "i"
  )
  graphics::abline(v = x$at, h = y$at, col = "#ebebeb", lwd = 0.7)
  graphics::axis(1, x$at, x$label, las = 1 + panel$upright, gap.axis = 0.5)
  graphics::axis(2, y$at, y$label, las = 1, gap.axis = 0)
  graphics::box(bty = "l")
  edges <- graphics::par("mar") - 1.4
  graphics::title(xlab = panel$x_label, line = edges[1])
  graphics::title(ylab = panel$y_label, line = edges[2])
  graphics::mtext(panel$title, line = 0.4, adj = 0)
}

draw_layer <- function(layer) {
  marks <- layer$marks
  colour <- grDevices::adjustcolor(layer$colour, layer$opacity)
  cex <- marks$size / graphics::par("ps")
  # The rows, with NA between the pieces.
  rows <- unlist(lapply(split(seq_len(nrow(marks)), marks$piece), function(own) c(NA, own)))[-1]
  switch(
    layer$mark,
    points = ,
    crosses = graphics::points(
      marks$x,
      marks$y,
      pch = symbols[[layer$mark]],
      cex = cex / symbol_in_font,
      col = colour
    ),
    labels = graphics::text(marks$x, marks$y, marks$text, cex = cex, col = colour),
    areas = graphics::polypath(marks$x[rows], marks$y[rows], col = colour, border = NA),
    graphics::lines(
      marks$x[rows],
      marks$y[rows],
      lty = if (layer$mark == "dashes") "dashed" else "solid",
      lwd = layer$size * lwd_in_point,
      lend = "butt",
      col = colour
    )
  )
}

draw_caption <- function(lines) {
  graphics::text(
    graphics::grconvertX(0.1, "inches"),
    graphics::grconvertY(0.15 * rev(seq_along(lines)), "inches"),
    lines,
    adj = 0,
    col = "#444444",
    xpd = NA
  )
}

draw_legend <- function(title, keys, width) {
  graphics::legend(
    graphics::grconvertX(graphics::par("din")[1] - width, "inches"),
    graphics::grconvertY(0.55, "ndc"),
    keys$label,
    fill = keys$colour,
    border = NA,
    title = title,
    title.adj = 0,
    yjust = 0.5,
    bty = "n",
    xpd = NA
  )
}
