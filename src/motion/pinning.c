#include "motion/pinning.h"

#include "base/linalg.h"

#include <math.h>
#include <string.h>

enum { MAX_SITES = 1024, MAX_ROWS = WAZA_ORDERS * (WAZA_MAX_KERNELS + WAZA_DMP_EXTRAS) };

static size_t find_site(const waza_pinning *pinning, const waza_pin *pin) {
    size_t site = 0;
    while (site < pinning->site_count && !(pinning->sites[site].order == pin->order &&
                                           waza_same_moment(pinning->sites[site].fraction, pin->fraction)))
        site++;
    return site;
}

void waza_pinning_aim(waza_pinning *pinning, const waza_motion *motion, size_t latent, size_t site, double value) {
    const size_t size = motion->size;
    pinning->miss[latent * pinning->site_count + site] =
        value - waza_dot(pinning->rows + site * size, motion->weights + latent * size, size);
}

bool waza_held_alike(const waza_pinning *pinning, size_t a, size_t b) {
    const size_t *held = pinning->held, sites = pinning->site_count;
    return pinning->counts[a] == pinning->counts[b] &&
           memcmp(held + a * sites, held + b * sites, pinning->counts[a] * sizeof *held) == 0;
}

static waza_status list_sites(waza_pinning *pinning, const waza_motion *motion, size_t always, waza_arena *arena,
                              waza_error *err) {
    pinning->sites = WAZA_NEW(arena, waza_site, always + motion->pin_count);
    if (!pinning->sites) return waza_out_of_memory(err);
    // The goal parameter comes after the goal itself, so that a search finds the latter.
    const double end = motion->shape.end;
    const waza_site ends[] = {{0, 0}, {0, 1}, {end, 0}, {end, 1}, {end, 0}};
    memcpy(pinning->sites, ends, always * sizeof *ends);
    pinning->site_count = always;
    for (const waza_pin *pin = motion->pins; pin < motion->pins + motion->pin_count; pin++) {
        if (find_site(pinning, pin) < pinning->site_count) continue;
        if (pinning->site_count == MAX_SITES)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "there are via-points at more than %d times", MAX_SITES);
        pinning->sites[pinning->site_count++] = (waza_site){pin->fraction, pin->order};
    }
    return WAZA_OK;
}

waza_status waza_pinning_init(waza_pinning *pinning, const waza_motion *motion, const waza_basis *basis,
                              waza_arena *arena, waza_error *err) {
    const size_t size = motion->size, always = WAZA_END_SITES + motion->shape.dynamic;
    WAZA_TRY(list_sites(pinning, motion, always, arena, err));
    const size_t sites = pinning->site_count;
    pinning->rows = WAZA_NEW(arena, double, sites *size);
    pinning->counts = WAZA_NEW(arena, size_t, motion->latents);
    pinning->held = WAZA_NEW(arena, size_t, motion->latents *sites);
    pinning->miss = WAZA_NEW(arena, double, motion->latents *sites);
    if (arena->failed) return waza_out_of_memory(err);
    double rows[MAX_ROWS];
    for (size_t site = 0; site < sites; site++) {
        if (site == 0 || pinning->sites[site].fraction != pinning->sites[site - 1].fraction)
            waza_basis_rows(basis, pinning->sites[site].fraction, rows);
        if (motion->shape.dynamic && site == WAZA_END_SITES)
            pinning->rows[site * size + motion->shape.kernels + WAZA_DMP_GOAL] = 1;
        else memcpy(pinning->rows + site * size, rows + pinning->sites[site].order * size, size * sizeof *rows);
    }
    for (size_t l = 0; l < motion->latents; l++)
        for (pinning->counts[l] = 0; pinning->counts[l] < always; pinning->counts[l]++)
            pinning->held[l * sites + pinning->counts[l]] = pinning->counts[l];
    for (const waza_pin *pin = motion->pins; pin < motion->pins + motion->pin_count; pin++) {
        const size_t site = find_site(pinning, pin), l = pin->latent;
        if (site >= always && (pinning->counts[l] == size || pinning->counts[l] == sites))
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "%s has more via-points than %zu bases can pass; learn with more --bases",
                             waza_latent_track(motion, l)->name, motion->shape.kernels);
        if (site >= always) pinning->held[l * sites + pinning->counts[l]++] = site;
        waza_pinning_aim(pinning, motion, l, site, pin->value);
        if (motion->shape.dynamic && site == WAZA_SITE_GOAL)
            waza_pinning_aim(pinning, motion, l, WAZA_END_SITES, pin->value);
    }
    return WAZA_OK;
}

double waza_via_error(const waza_motion *motion, const waza_basis *basis, const double *weights) {
    double rows[MAX_ROWS], worst = 0;
    for (const waza_pin *pin = motion->pins; pin < motion->pins + motion->pin_count; pin++) {
        if (pin->order != 0) continue;
        if (pin == motion->pins || pin->fraction != pin[-1].fraction || pin[-1].order != 0)
            waza_basis_rows(basis, pin->fraction, rows);
        worst = waza_max(worst, fabs(waza_dot(rows, weights + pin->latent * motion->size, motion->size) - pin->value));
    }
    return worst;
}
