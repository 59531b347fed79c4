#include "texts.h"

#include <R_ext/Altrep.h>

#include <cpp11/declarations.hpp>
#include <memory>
#include <sstream>

#include "linkfit/named.h"

namespace linkfit::r {
namespace {

R_altrep_class_t text_class;

struct Unwritten {
  std::shared_ptr<const Result> result;
  Format format;
};

/// The text's first datum points to what it is made from, and its second holds it once it is made.
SEXP written(SEXP text) {
  BEGIN_CPP11
  if (Rf_isNull(R_altrep_data2(text)) != 0) {
    auto& [result, format] = *static_cast<Unwritten*>(R_ExternalPtrAddr(R_altrep_data1(text)));
    std::ostringstream out;
    write(out, *result, format);
    R_set_altrep_data2(text, cpp11::as_sexp(out.str()));
    result.reset();
  }
  return R_altrep_data2(text);
  END_CPP11
}

}  // namespace

void register_texts(DllInfo* library) {
  text_class = R_make_altstring_class("text", "linkfit", library);
  R_set_altrep_Length_method(text_class, [](SEXP) -> R_xlen_t { return 1; });
  R_set_altvec_Dataptr_method(text_class, [](SEXP text, Rboolean) -> void* {
    return static_cast<void*>(const_cast<SEXP*>(STRING_PTR_RO(written(text))));
  });
  R_set_altstring_Elt_method(text_class,
                             [](SEXP text, R_xlen_t i) { return STRING_ELT(written(text), i); });
  R_set_altstring_Set_elt_method(text_class, [](SEXP text, R_xlen_t i, SEXP value) {
    const cpp11::sexp kept(value);
    SET_STRING_ELT(written(text), i, kept);
  });
}

cpp11::writable::list texts_to_come(Result result) {
  const auto shared = std::make_shared<const Result>(std::move(result));
  cpp11::writable::list texts;
  for (const char* name : {"text", "markdown", "latex", "html"}) {
    const cpp11::external_pointer<Unwritten> source(new Unwritten{shared, format_named(name)});
    const cpp11::sexp text = cpp11::safe[R_new_altrep](text_class, source, R_NilValue);
    texts.push_back(cpp11::named_arg(name) = text);
  }
  return texts;
}

}  // namespace linkfit::r
