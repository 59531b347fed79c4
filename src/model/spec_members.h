#pragma once

// The members of `Spec` by name.

#include <initializer_list>
#include <string>
#include <utility>

#include "linkfit/spec.h"

namespace linkfit {

template <class Owner, class Member>
using Fields = std::initializer_list<std::pair<const char*, Member Owner::*>>;

constexpr Fields<Spec, std::string> kSpecTexts{
    {"formula", &Spec::formula},   {"family", &Spec::family},
    {"link", &Spec::link},         {"weights", &Spec::weights},
    {"freq", &Spec::freq},         {"offset", &Spec::offset},
    {"exposure", &Spec::exposure}, {"success", &Spec::success},
    {"where", &Spec::where},       {"zero_inflated", &Spec::zero_inflated},
    {"hurdle", &Spec::hurdle},     {"dispersion", &Spec::dispersion},
    {"vcov", &Spec::vcov},         {"cluster", &Spec::cluster}};

constexpr Fields<Spec, bool> kSpecFlags{
    {"ml", &Spec::ml}, {"firth", &Spec::firth}, {"learn_before_where", &Spec::learn_before_where}};

constexpr Fields<ElasticNet, std::optional<double>> kPenaltyNumbers{
    {"lambda", &ElasticNet::lambda}, {"tolerance", &ElasticNet::tolerance}};

constexpr Fields<ElasticNet, std::vector<std::string>> kPenaltyLists{
    {"unpenalized", &ElasticNet::unpenalized},
    {"penalty_factors", &ElasticNet::penalty_factors},
    {"grouped", &ElasticNet::grouped},
    {"bounds", &ElasticNet::bounds}};

}  // namespace linkfit
