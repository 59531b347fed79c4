// How the chance that a fish survives falls with its time in cold water.

#include <linkfit/linkfit.h>

#include <iostream>

int main() {
  try {
    linkfit::Table data;
    data.add("Time", {2, 8, 12, 18}).add("Alive", {29, 16, 11, 2});
    const linkfit::Model model =
        linkfit::fit({.formula = "cbind(Alive, 40 - Alive) ~ Time", .family = "binomial"}, data);
    linkfit::write(std::cout, model.summary());

    linkfit::Table six_minutes;
    six_minutes.add("Time", {6});
    std::cout << '\n';
    linkfit::write(std::cout, model.predict(six_minutes, {.keep = {"Time"}}));
  } catch (const linkfit::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
