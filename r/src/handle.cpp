#include "handle.h"

#include <R_ext/Altrep.h>

#include <cpp11/declarations.hpp>

#include "linkfit/error.h"

namespace linkfit::r {
namespace {

R_altrep_class_t handle_class;

SEXP write_handle(SEXP handle) {
  BEGIN_CPP11
  return cpp11::as_sexp(model_of(handle).save());
  END_CPP11
}

SEXP read_handle(SEXP /*kind*/, SEXP saved) {
  BEGIN_CPP11
  return handle_of(Model::load(cpp11::as_cpp<std::string>(saved)));
  END_CPP11
}

}  // namespace

void register_handles(DllInfo* library) {
  handle_class = R_make_altraw_class("model", "linkfit", library);
  R_set_altrep_Length_method(handle_class, [](SEXP) -> R_xlen_t { return 0; });
  R_set_altvec_Dataptr_method(handle_class, [](SEXP, Rboolean) -> void* { return &handle_class; });
  R_set_altrep_Duplicate_method(handle_class, [](SEXP handle, Rboolean) { return handle; });
  R_set_altrep_Serialized_state_method(handle_class, write_handle);
  R_set_altrep_Unserialize_method(handle_class, read_handle);
}

SEXP handle_of(Model model) {
  const cpp11::external_pointer<Model> pointer(new Model(std::move(model)));
  return cpp11::safe[R_new_altrep](handle_class, pointer, R_NilValue);
}

const Model& model_of(SEXP handle) {
  if (R_altrep_inherits(handle, handle_class) == 0) {
    throw InputError(
        "The fit has lost its model, as in a file of R's old format 2. Keep it with saveRDS() or "
        "write_model().");
  }
  return *static_cast<const Model*>(R_ExternalPtrAddr(R_altrep_data1(handle)));
}

SEXP handle_of(Posterior posterior) {
  return cpp11::external_pointer<Posterior>(new Posterior(std::move(posterior)));
}

const Posterior* posterior_of(SEXP handle) {
  if (TYPEOF(handle) != EXTPTRSXP) return nullptr;
  return static_cast<const Posterior*>(R_ExternalPtrAddr(handle));
}

}  // namespace linkfit::r
