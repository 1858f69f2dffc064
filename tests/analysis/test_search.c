#include "../support/testing.h"

#include "analysis/search.h"

enum { OPTIONS = 3, MOST_VALUES = 5, TRIALS = 500 };

/* Each value multiplies the time by a factor of its own. */
struct landscape {
    struct random *random;
    struct search search;
    double factors[OPTIONS][MOST_VALUES], noise;
    size_t samples, budget;
};

static double true_seconds(const struct landscape *land, const struct search_choice *choice) {
    double seconds = 1;
    for (size_t i = 0; i < OPTIONS; i++) {
        assert_true(choice->at[i] < land->search.sizes[i]);
        seconds *= land->factors[i][choice->at[i]];
    }
    return seconds;
}

static double measure(void *user, const struct search_choice *choice) {
    struct landscape *land = user;
    land->samples++;
    return true_seconds(land, choice) * (1 + land->noise * (2 * random_unit(land->random) - 1));
}

static double spent(void *user) {
    const struct landscape *land = user;
    return (double)land->samples / (double)land->budget;
}

/* A fifth of the values cannot be used. Returns the least time. */
static double draw(struct landscape *land) {
    double least = 1;
    land->search = (struct search){OPTIONS, .measure = measure, .spent = spent, .user = land};
    for (size_t i = 0; i < OPTIONS; i++) {
        size_t size = land->search.sizes[i] = 1 + random_below(land->random, MOST_VALUES);
        size_t start = land->search.start.at[i] = random_below(land->random, (uint32_t)size);
        double best = INFINITY;
        for (size_t value = 0; value < size; value++) {
            bool is_usable = value == start || random_below(land->random, 5) > 0;
            land->factors[i][value] = is_usable ? 1 + random_unit(land->random) : NAN;
            best = fmin(best, land->factors[i][value]);
        }
        least *= best;
    }
    return least;
}

static void exact_times_give_the_best_without_trying_everything(void **state) {
    (void)state;
    struct random random = {51};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct landscape land = {&random, .budget = 30};
        double least = draw(&land);
        struct search_choice best = search_best(&land.search);
        assert_near(true_seconds(&land, &best), least, 1e-12);
    }
}

static void any_budget_is_kept_and_gives_a_usable_choice_no_worse_than_the_start(void **state) {
    (void)state;
    struct random random = {52};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct landscape land = {&random, .budget = 1 + random_below(&random, 40)};
        draw(&land);
        struct search_choice best = search_best(&land.search);
        assert_true(land.samples <= land.budget);
        assert_true(true_seconds(&land, &best) <= true_seconds(&land, &land.search.start));
    }
}

static void noise_of_a_fifth_costs_about_a_hundredth(void **state) {
    (void)state;
    struct random random = {53};
    double loss = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct landscape land = {&random, .noise = 0.2, .budget = 150};
        double least = draw(&land);
        struct search_choice best = search_best(&land.search);
        loss += (true_seconds(&land, &best) / least - 1) / TRIALS;
    }
    assert_near(loss, 0, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_times_give_the_best_without_trying_everything),
        cmocka_unit_test(any_budget_is_kept_and_gives_a_usable_choice_no_worse_than_the_start),
        cmocka_unit_test(noise_of_a_fifth_costs_about_a_hundredth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
