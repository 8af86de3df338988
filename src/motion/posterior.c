#include "motion/posterior.h"

#include "base/linalg.h"

#include <math.h>
#include <string.h>

// Lets a repeated condition through, and is too small to loosen any other.
static const double JITTER = 1e-14;

static waza_status factor_latent(waza_posterior *posterior, size_t l, double **room, waza_error *err) {
    const waza_motion *motion = posterior->motion;
    const waza_pinning *pinning = &posterior->pinning;
    const size_t count = pinning->counts[l], sites = pinning->site_count, rank = motion->rank;
    const size_t *held = pinning->held + l * sites;
    waza_posterior_latent *own = &posterior->latents[l];
    *own = (waza_posterior_latent){*room, *room + count * count, *room + count * (count + rank),
                                   motion->prior * motion->scale[l]};
    *room += count * (count + rank + 1);
    if (l > 0 && waza_held_alike(pinning, l, l - 1)) {
        own->factor = own[-1].factor;
    } else {
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j <= i; j++)
                own->factor[i * count + j] = posterior->gram[held[i] * sites + held[j]] * (i == j ? 1 + JITTER : 1);
        if (!waza_cholesky(own->factor, count))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "the via-points of %s lie too close together to be told apart",
                             waza_latent_track(motion, l)->name);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t m = 0; m < rank; m++) own->modes[i * rank + m] = waza_posterior_shown(posterior, m, l, held[i]);
    if (rank) waza_solve_lower(own->factor, count, own->modes, rank);
    return WAZA_OK;
}

waza_status waza_posterior_init(waza_posterior *posterior, const waza_motion *motion, const waza_basis *basis,
                                waza_arena *arena, waza_error *err) {
    *posterior = (waza_posterior){.motion = motion};
    WAZA_TRY(waza_pinning_init(&posterior->pinning, motion, basis, arena, err));
    const size_t sites = posterior->pinning.site_count, size = motion->size, rank = motion->rank;
    size_t room_needed = 0;
    for (size_t l = 0; l < motion->latents; l++)
        room_needed += posterior->pinning.counts[l] * (posterior->pinning.counts[l] + rank + 1);
    double *room = WAZA_NEW(arena, double, room_needed), *columns = WAZA_NEW(arena, double, size *sites);
    posterior->prior = waza_basis_prior(basis, arena);
    posterior->pull = WAZA_NEW(arena, double, sites *size);
    posterior->gram = WAZA_NEW(arena, double, sites *sites);
    posterior->shown = WAZA_NEW(arena, double, sites * rank * motion->latents);
    posterior->latents = WAZA_NEW(arena, waza_posterior_latent, motion->latents);
    posterior->evidence = WAZA_NEW(arena, double, rank *rank);
    posterior->factor = WAZA_NEW(arena, double, rank *rank);
    posterior->drive = WAZA_NEW(arena, double, rank);
    posterior->amounts = WAZA_NEW(arena, double, rank);
    if (arena->failed) return waza_out_of_memory(err);
    waza_transpose(posterior->pinning.rows, sites, size, columns); // BLAS is quickest on small factors as they lie
    waza_multiply(sites, size, size, waza_plain(posterior->pinning.rows, size), waza_plain(posterior->prior, size),
                  posterior->pull);
    waza_multiply(sites, sites, size, waza_plain(posterior->pull, size), waza_plain(columns, sites), posterior->gram);
    waza_multiply(rank * motion->latents, sites, size, waza_plain(motion->spread, size), waza_plain(columns, sites),
                  posterior->shown);
    for (size_t l = 0; l < motion->latents; l++) WAZA_TRY(factor_latent(posterior, l, &room, err));
    return WAZA_OK;
}

// Otherwise a via-point twenty deviations out would magnify every chance wobble of the demonstrations twenty times.
void waza_posterior_widen(waza_posterior *posterior) {
    const waza_motion *motion = posterior->motion;
    const size_t sites = posterior->pinning.site_count, rank = motion->rank;
    for (size_t l = 0; l < motion->latents; l++)
        for (size_t site = 0; site < sites; site++) {
            const double miss = fabs(posterior->pinning.miss[l * sites + site]);
            if (miss == 0) continue;
            double variance = 0;
            for (size_t m = 0; m < rank; m++) {
                const double shown = waza_posterior_shown(posterior, m, l, site);
                variance += shown * shown;
            }
            const double unexplained = (miss - 3 * sqrt(variance)) / sqrt(posterior->gram[site * sites + site]);
            posterior->latents[l].deviation = waza_max(posterior->latents[l].deviation, unexplained);
        }
}

WAZA_VECTORISED static void gather_evidence(waza_posterior *posterior) {
    const size_t rank = posterior->motion->rank;
    memset(posterior->evidence, 0, rank * rank * sizeof(double));
    for (size_t l = 0; l < posterior->motion->latents; l++) {
        const waza_posterior_latent *own = &posterior->latents[l];
        const double precision = 1 / (own->deviation * own->deviation);
        for (const double *row = own->modes; row < own->modes + posterior->pinning.counts[l] * rank; row += rank)
            for (size_t m = 0; m < rank; m++)
                waza_add_scaled(posterior->evidence + m * rank, precision * row[m], row, rank);
    }
}

static void factor_evidence(waza_posterior *posterior, double trust) {
    const size_t rank = posterior->motion->rank;
    // Evidence beyond 1e13 would round the identity away, and tells nothing more.
    for (size_t m = 0; m < rank; m++) trust = waza_min(trust, 1e13 / posterior->evidence[m * rank + m]);
    for (size_t i = 0; i < rank * rank; i++) posterior->factor[i] = trust * posterior->evidence[i];
    for (size_t m = 0; m < rank; m++) posterior->factor[m * rank + m] += 1;
    waza_cholesky(posterior->factor, rank);
    for (size_t m = 0; m < rank; m++) posterior->amounts[m] = trust * posterior->drive[m];
}

void waza_posterior_factor(waza_posterior *posterior, double trust) {
    gather_evidence(posterior);
    factor_evidence(posterior, trust);
}

static void whiten_miss(const waza_posterior *posterior, size_t l, const double *miss) {
    const size_t sites = posterior->pinning.site_count, count = posterior->pinning.counts[l];
    const waza_posterior_latent *own = &posterior->latents[l];
    for (size_t i = 0; i < count; i++) own->miss[i] = miss[l * sites + posterior->pinning.held[l * sites + i]];
    waza_solve_lower(own->factor, count, own->miss, 1);
}

void waza_posterior_infer(waza_posterior *posterior, const double *miss, double reach) {
    const size_t rank = posterior->motion->rank;
    if (rank == 0) return;
    memset(posterior->drive, 0, rank * sizeof(double));
    for (size_t l = 0; l < posterior->motion->latents; l++) {
        const waza_posterior_latent *own = &posterior->latents[l];
        whiten_miss(posterior, l, miss);
        for (size_t i = 0; i < posterior->pinning.counts[l]; i++)
            waza_add_scaled(posterior->drive, own->miss[i] / (own->deviation * own->deviation), own->modes + i * rank,
                            rank);
    }
    gather_evidence(posterior);
    for (int halvings = 0; halvings < 200; halvings++) {
        factor_evidence(posterior, ldexp(1, -halvings));
        waza_solve(posterior->factor, rank, posterior->amounts, 1);
        if (reach == 0 || waza_dot(posterior->amounts, posterior->amounts, rank) <= reach * reach) break;
    }
}

WAZA_VECTORISED void waza_posterior_correct(waza_posterior *posterior, const double *miss, const double *amounts,
                                            double *weights) {
    const size_t size = posterior->motion->size, rank = posterior->motion->rank, sites = posterior->pinning.site_count;
    for (size_t l = 0; l < posterior->motion->latents; l++) {
        const waza_posterior_latent *own = &posterior->latents[l];
        const size_t count = posterior->pinning.counts[l], *held = posterior->pinning.held + l * sites;
        whiten_miss(posterior, l, miss);
        for (size_t i = 0; amounts && i < count; i++) own->miss[i] -= waza_dot(own->modes + i * rank, amounts, rank);
        waza_solve_upper(own->factor, count, own->miss, 1);
        for (size_t i = 0; i < count; i++)
            waza_add_scaled(weights + l * size, own->miss[i], posterior->pull + held[i] * size, size);
    }
}

WAZA_VECTORISED void waza_add_spread(const waza_motion *motion, const double *amounts, double *weights) {
    const size_t count = motion->latents * motion->size;
    for (size_t m = 0; m < motion->rank; m++) waza_add_scaled(weights, amounts[m], motion->spread + m * count, count);
}
