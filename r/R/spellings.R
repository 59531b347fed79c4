# The calls that the core advises, in the user's own words.

# The core knows what R has evaluated only as a column. These are the user's own words for each,
# named by the core's.
spellings <- function(call, inputs) {
  evaluated <- as.character(names(Filter(is.call, inputs)))
  quoted <- vapply(evaluated, function(name) text_of(as.name(name)), "")
  # A subset that repeats rows became their frequencies.
  repeats <- paste0("subset = ", text_of(call$subset), ", freq = ", text_of(call$freq))
  c(
    setNames(evaluated, quoted),
    setNames(sprintf(" = %s", evaluated), sprintf(" = %s", encodeString(evaluated, quote = '"'))),
    if (!is.null(call$subset)) c("`(subset)`" = text_of(call$subset), 'freq = "(subset)"' = repeats)
  )
}

respelt <- function(texts, spellings, escaped = identity) {
  for (name in names(spellings)) {
    texts <- gsub(escaped(name), escaped(spellings[[name]]), texts, fixed = TRUE)
  }
  texts
}

html_escaped <- function(text) {
  respelt(text, c("&" = "&#38;", "<" = "&#60;", ">" = "&#62;", '"' = "&#34;", "'" = "&#39;"))
}

# The result with calls that R can run.
as_written <- function(result, call, inputs) {
  own <- spellings(call, inputs)
  result$tables$checks$advice <- respelt(result$tables$checks$advice, own)
  if (!is.null(result$values[["call"]])) {
    result$values$call <- respelt(result$values$call, own)
  }
  for (format in c("text", "markdown", "html")) {
    escaped <- if (format == "html") html_escaped else identity
    result$texts[[format]] <- respelt(result$texts[[format]], own, escaped)
  }
  result
}
