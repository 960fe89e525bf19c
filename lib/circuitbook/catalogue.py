"""Every experiment and claim of the book, from both parts."""

from circuitbook.bowtie import claims as bowtie_claims
from circuitbook.bowtie import experiments as bowtie_experiments
from circuitbook.schema import claims as schema_claims
from circuitbook.schema import experiments as schema_experiments

EXPERIMENTS = {
    e.name: e for e in (*bowtie_experiments.EXPERIMENTS, *schema_experiments.EXPERIMENTS)
}
CLAIMS = {claim.id: claim for claim in (*bowtie_claims.CLAIMS, *schema_claims.CLAIMS)}
