# The core's figures in ggplot2.

# A ggplot doesn't know its page. So many fit on one of six inches.
caption_letters <- 100

ggplot2_figure <- function(
  object,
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
  figure <- figure_of(object, kind, along, group, terms, grid, level, seed, folds)
  figure$marks$panel <- figure$layers$panel[figure$marks$layer + 1]
  several <- nrow(figure$panels) > 1
  if (several) {
    figure <- set_apart(set_apart(figure, "x"), "y")
  }
  ggplot2::ggplot(mapping = mapped(x = "x", y = "y")) +
    lapply(layers_of(figure), geom_of) +
    ggplot2::scale_size_identity() +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    legend_of(figure) +
    ggplot2::labs(caption = paste(strwrap(figure$caption, caption_letters), collapse = "\n")) +
    theme_of(figure) +
    if (several) facets_of(figure) else frame_of(figure)
}

ggplot2_posterior <- function(object, kind = "posterior", ...) ggplot2_figure(object, kind, ...)

mapped <- function(...) do.call(ggplot2::aes, lapply(list(...), as.name))

geom_of <- function(layer) {
  marks <- layer$marks
  marks$size <- marks$size / ggplot2::.pt / if (layer$mark == "labels") 1 else symbol_in_font
  geom <- function(kind, mapping, ...) kind(mapping, marks, alpha = layer$opacity, ...)
  switch(
    layer$mark,
    points = ,
    crosses = geom(
      ggplot2::geom_point,
      mapped(size = "size"),
      shape = symbols[[layer$mark]],
      stroke = if (layer$mark == "points") 0 else layer$size / 8,
      colour = layer$colour
    ),
    labels = geom(ggplot2::geom_text, mapped(size = "size", label = "text"), colour = layer$colour),
    areas = geom(
      ggplot2::geom_polygon,
      mapped(subgroup = "piece"),
      rule = "winding",
      fill = layer$colour
    ),
    geom(
      ggplot2::geom_path,
      mapped(group = "piece"),
      linetype = if (layer$mark == "dashes") "dashed" else "solid",
      linewidth = layer$size * lwd_in_point / ggplot2::.pt,
      colour = layer$colour
    )
  )
}

# The layers have their colours already, so the legend hangs on rectangles of no size.
legend_of <- function(figure) {
  keys <- figure$keys
  if (nrow(keys) == 0) {
    return(NULL)
  }
  keys <- data.frame(keys, key = as.character(seq_len(nrow(keys))), at = -Inf, panel = 0)
  corners <- mapped(xmin = "at", xmax = "at", ymin = "at", ymax = "at", fill = "key")
  list(
    ggplot2::geom_rect(corners, keys, inherit.aes = FALSE),
    ggplot2::scale_fill_manual(
      name = figure$legend,
      values = keys$colour,
      limits = keys$key,
      labels = keys$label
    )
  )
}

theme_of <- function(figure) {
  ggplot2::theme_classic(10) +
    ggplot2::theme(
      panel.grid.major = ggplot2::element_line("#ebebeb", 0.25),
      axis.text.x = if (any(figure$panels$upright == 1)) {
        ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
      } else {
        ggplot2::element_text()
      },
      plot.margin = ggplot2::margin(6, 14, 6, 6),
      strip.background = ggplot2::element_blank(),
      strip.placement = "outside",
      plot.caption = ggplot2::element_text(size = 7.5, hjust = 0, colour = "#444444"),
      plot.caption.position = "plot"
    )
}

scales_of <- function(figure, ...) {
  x <- figure$ticks[figure$ticks$axis == "x", ]
  y <- figure$ticks[figure$ticks$axis == "y", ]
  list(
    ggplot2::scale_x_continuous(breaks = x$at, labels = x$label, expand = c(0, 0), ...),
    ggplot2::scale_y_continuous(breaks = y$at, labels = y$label, expand = c(0, 0), ...)
  )
}

frame_of <- function(figure) {
  panel <- figure$panels
  title <- if (nzchar(panel$title)) panel$title
  list(
    scales_of(figure),
    ggplot2::coord_cartesian(c(panel$x_low, panel$x_high), c(panel$y_low, panel$y_high)),
    ggplot2::labs(title = title, x = panel$x_label, y = panel$y_label)
  )
}

# Facets share one list of breaks. So that each has its own, panel k is moved to the unit square
# that starts at k times this.
panel_spacing <- 1e4

set_apart <- function(figure, axis) {
  low <- figure$panels[[paste0(axis, "_low")]]
  high <- figure$panels[[paste0(axis, "_high")]]
  moved <- function(values, panel) {
    share <- (values - low[panel + 1]) / (high - low)[panel + 1]
    panel * panel_spacing + pmin(pmax(share, -panel_spacing / 10), panel_spacing / 10)
  }
  own <- figure$ticks$axis == axis
  figure$ticks$at[own] <- moved(figure$ticks$at[own], figure$ticks$panel[own])
  figure$marks[[axis]] <- moved(figure$marks[[axis]], figure$marks$panel)
  figure
}

# An axis has one name for all facets, so names that differ go in the strips.
facets_of <- function(figure) {
  panels <- figure$panels
  numbers <- seq_len(nrow(panels)) - 1
  shared <- function(labels) if (all(labels == labels[1])) labels[1]
  x <- shared(panels$x_label)
  y <- shared(panels$y_label)
  axes <- if (is.null(y)) {
    sprintf("x: %s, y: %s", panels$x_label, panels$y_label)
  } else if (is.null(x)) {
    panels$x_label
  }
  strips <- trimws(paste(panels$title, axes, sep = "\n"))
  corners <- data.frame(panel = numbers, x = numbers * panel_spacing, y = numbers * panel_spacing)
  list(
    ggplot2::geom_blank(data = corners),
    scales_of(
      figure,
      limits = function(range) round(mean(range) / panel_spacing) * panel_spacing + c(0, 1),
      oob = function(values, range) values
    ),
    ggplot2::facet_wrap(
      "panel",
      ncol = figure$columns,
      scales = "free",
      labeller = ggplot2::as_labeller(setNames(strips, numbers)),
      strip.position = if (identical(strips, panels$x_label)) "bottom" else "top"
    ),
    ggplot2::labs(x = x, y = y)
  )
}
