"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

CODE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _where(condition: str) -> dict[str, sa.TextClause]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", CODE, nullable=False),
        sa.Column("digest", CODE, nullable=False),
        sa.Column("name", CODE),
        sa.Column("roles", CODE, nullable=False),
        sa.Column("namespaces", CODE),
        sa.Column("tenants", CODE),
        sa.Column("created_by", CODE, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
    )
    op.create_index("ix_api_keys_digest", "api_keys", ["digest"], unique=True)
    op.create_table(
        "audit",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("id", CODE, nullable=False),
        sa.Column("decided_at", sa.Double(), nullable=False),
        sa.Column("layer", CODE),
        sa.Column("outcome", CODE, nullable=False),
        sa.Column("reason", CODE),
        sa.Column("api_key_id", CODE, nullable=False),
        sa.Column("latency_ms", sa.Double()),
        sa.Column("request_id", CODE),
        sa.Column("tenant", CODE),
        sa.Column("scope", CODE),
        sa.Column("actor", CODE),
        sa.Column("model_ref", CODE),
        sa.Column("prompt_version", CODE),
        sa.Column("tool_version", CODE),
        sa.Column("policy_version", CODE),
        sa.Column("corpus_version", CODE),
        sa.Column("entry_id", CODE),
        sa.Column("created_at", sa.Double()),
        sa.Column("expires_at", sa.Double()),
        sa.Column("similarity", sa.Double()),
        sa.Column("confidence", sa.Double()),
        sa.Column("pair", CODE),
        sa.Column("event_id", CODE),
        sa.Column("input_tokens", sa.Integer()),
        sa.Column("output_tokens", sa.Integer()),
        sa.Column("cache_read_tokens", sa.Integer()),
        sa.Column("cache_write_tokens", sa.Integer()),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("saved_usd", sa.Double()),
        sa.Column("ttft_ms", sa.Double()),
        sa.Column("retention", CODE),
        sa.Column("prefix", CODE),
        sa.Column("detail", sa.Text()),
        sa.PrimaryKeyConstraint("namespace", "id", name="pk_audit"),
    )
    op.create_index("ix_audit_actor", "audit", ["actor", "id"], **_where("actor IS NOT NULL"))
    op.create_index("ix_audit_entry_id", "audit", ["entry_id", "id"], **_where("entry_id IS NOT NULL"))
    op.create_index("ix_audit_event_id", "audit", ["event_id", "id"], **_where("event_id IS NOT NULL"))
    op.create_index("ix_audit_id", "audit", ["id"])
    op.create_index("ix_audit_outcome", "audit", ["outcome", "id"])
    op.create_index("ix_audit_plans", "audit", ["prefix", "id"], **_where("outcome = 'planned'"))
    op.create_index("ix_audit_prefix_layer", "audit", ["id"], **_where("layer = 'PROVIDER_PREFIX_CACHE'"))
    op.create_index("ix_audit_request_id", "audit", ["request_id", "id"], **_where("request_id IS NOT NULL"))
    op.create_index("ix_audit_tenant", "audit", ["tenant", "id"], **_where("tenant IS NOT NULL"))
    op.create_table(
        "contents",
        sa.Column("entry_id", CODE, nullable=False),
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("sources", sa.Text()),
        sa.Column("tags", sa.Text()),
        sa.Column("reading", sa.LargeBinary(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("entry_id", "namespace", name="pk_contents"),
    )
    op.create_table(
        "entries",
        sa.Column("id", CODE, nullable=False),
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("partition", CODE, nullable=False),
        sa.Column("question", CODE, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("tenant", CODE, nullable=False),
        sa.Column("principal", CODE),
        sa.Column("actor", CODE),
        sa.Column("scope", CODE, nullable=False),
        sa.Column("model_ref", CODE, nullable=False),
        sa.Column("prompt_version", CODE, nullable=False),
        sa.Column("tool_version", CODE, nullable=False),
        sa.Column("policy_version", CODE, nullable=False),
        sa.Column("corpus_version", CODE, nullable=False),
        sa.Column("risk", CODE, nullable=False),
        sa.Column("detector", CODE, nullable=False),
        sa.Column("reader", CODE, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger()),
        sa.Column("output_tokens", sa.BigInteger()),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("generation_ms", sa.Double()),
        sa.Column("hits", sa.BigInteger(), nullable=False),
        sa.Column("earlier_uses", sa.BigInteger(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.Column("in_review", sa.Boolean(), nullable=False),
        sa.Column("removed_at", sa.Double()),
        sa.Column("removed_because", CODE),
        sa.Column("event_id", CODE),
        sa.Column("purged_at", sa.Double()),
        sa.Column("wording", sa.BigInteger()),
        sa.Column("vector", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", "namespace", name="pk_entries"),
    )
    op.create_index("ix_entries_actor", "entries", ["actor"], **_where("actor IS NOT NULL"))
    op.create_index("ix_entries_expiry", "entries", ["namespace", "expires_at"], **_where("removed_because IS NULL"))
    op.create_index(
        "ix_entries_kept", "entries", ["namespace"], **_where("removed_at IS NOT NULL AND purged_at IS NULL")
    )
    op.create_index("ix_entries_namespace", "entries", ["namespace", "id"])
    op.create_index("ix_entries_principal", "entries", ["principal"], **_where("principal IS NOT NULL"))
    op.create_index("ix_entries_question", "entries", ["question", "position"])
    op.create_index("ix_entries_removed", "entries", ["removed_at"], **_where("removed_at IS NOT NULL"))
    op.create_index("ix_entries_sequence", "entries", ["partition", "sequence"], **_where("removed_at IS NULL"))
    op.create_index("ix_entries_tenant", "entries", ["tenant", "namespace", "question"], **_where("purged_at IS NULL"))
    op.create_table(
        "events",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("id", CODE, nullable=False),
        sa.Column("delivery", CODE, nullable=False),
        sa.Column("event_id", CODE, nullable=False),
        sa.Column("sender", CODE, nullable=False),
        sa.Column("request", CODE, nullable=False),
        sa.Column("criteria", sa.Text(), nullable=False),
        sa.Column("tenant", CODE),
        sa.Column("reason", sa.Text()),
        sa.Column("namespace_known", sa.Boolean(), nullable=False),
        sa.Column("invalidated", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.PrimaryKeyConstraint("namespace", "id", name="pk_events"),
    )
    op.create_index("ix_events_delivery", "events", ["delivery"], unique=True)
    op.create_index("ix_events_id", "events", ["id"])
    op.create_index("ix_events_unfinished", "events", ["created_at"], **_where("finished_at IS NULL"))
    op.create_table(
        "facts",
        sa.Column("name", CODE, nullable=False),
        sa.Column("value", CODE, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_facts"),
    )
    op.create_table(
        "fences",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("event", CODE, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("settles", sa.Boolean(), nullable=False),
        sa.Column("criteria", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "event", name="pk_fences"),
    )
    op.create_index("ix_fences_event", "fences", ["event"])
    op.create_index("ix_fences_position", "fences", ["namespace", "position"])
    op.create_index("ix_fences_time", "fences", ["namespace", "created_at"])
    op.create_table(
        "fills",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("id", CODE, nullable=False),
        sa.Column("holder", CODE, nullable=False),
        sa.Column("claimed_at", sa.Double(), nullable=False),
        sa.Column("busy_until", sa.Double(), nullable=False),
        sa.Column("filled_position", sa.BigInteger(), nullable=False),
        sa.Column("review", CODE),
        sa.PrimaryKeyConstraint("namespace", "id", name="pk_fills"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "labels",
        sa.Column("entry_id", CODE, nullable=False),
        sa.Column("label", CODE, nullable=False),
        sa.Column("namespace", CODE, nullable=False),
        sa.PrimaryKeyConstraint("entry_id", "label", "namespace", name="pk_labels"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_labels_label", "labels", ["label", "namespace", "entry_id"])
    op.create_table(
        "namespaces",
        sa.Column("name", CODE, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("policy", CODE, nullable=False),
        sa.Column("entries", sa.BigInteger(), nullable=False),
        sa.Column("last_event_at", sa.Double(), nullable=False),
        sa.Column("last_event_position", sa.BigInteger(), nullable=False),
        sa.Column("event_horizon", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_namespaces"),
    )
    op.create_table(
        "prefix_uses",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("prefix", CODE, nullable=False),
        sa.Column("tenant", CODE),
        sa.Column("model_ref", CODE),
        sa.Column("last_id", CODE, nullable=False),
        sa.Column("was_read", sa.Boolean(), nullable=False),
        sa.Column("writes", sa.BigInteger(), nullable=False),
        sa.Column("write_tokens", sa.BigInteger(), nullable=False),
        sa.Column("write_cost_usd", sa.Double()),
        sa.Column("written_at", sa.Double()),
        sa.PrimaryKeyConstraint("namespace", "prefix", name="pk_prefix_uses"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_prefix_uses_unread", "prefix_uses", ["tenant"], **_where("NOT was_read"))
    op.create_table(
        "provider_caches",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("id", CODE, nullable=False),
        sa.Column("content", CODE, nullable=False),
        sa.Column("route", CODE, nullable=False),
        sa.Column("name", CODE, nullable=False),
        sa.Column("tenant", CODE),
        sa.Column("principal", CODE),
        sa.Column("model_ref", CODE, nullable=False),
        sa.Column("prompt_version", CODE, nullable=False),
        sa.Column("tool_version", CODE, nullable=False),
        sa.Column("policy_version", CODE, nullable=False),
        sa.Column("corpus_version", CODE, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("event", CODE),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "id", name="pk_provider_caches"),
    )
    op.create_index("ix_provider_caches_content", "provider_caches", ["content"])
    op.create_index("ix_provider_caches_event", "provider_caches", ["event"])
    op.create_table(
        "reviews",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("id", CODE, nullable=False),
        sa.Column("tenant", CODE, nullable=False),
        sa.Column("kind", CODE, nullable=False),
        sa.Column("cached_entry_id", CODE, nullable=False),
        sa.Column("fresh_entry_id", CODE, nullable=False),
        sa.Column("pair", CODE),
        sa.Column("similarity", sa.Double(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("same", sa.Boolean()),
        sa.PrimaryKeyConstraint("namespace", "id", name="pk_reviews"),
    )
    op.create_index("ix_reviews_cached", "reviews", ["cached_entry_id"])
    op.create_index("ix_reviews_fresh", "reviews", ["fresh_entry_id"])
    op.create_index("ix_reviews_id", "reviews", ["id"])
    op.create_table(
        "tallies",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("span", sa.Integer(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("tenant", CODE, nullable=False),
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("model", CODE, nullable=False),
        sa.Column("model_ref", CODE, nullable=False),
        sa.Column("records", sa.BigInteger(), nullable=False),
        sa.Column("tally", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "span", "start", "tenant", "namespace", "model", name="pk_tallies"),
    )
    op.create_table(
        "tally_marks",
        sa.Column("span", sa.Integer(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("span", name="pk_tally_marks"),
    )
    op.create_table(
        "tenants",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("tenant", CODE, nullable=False),
        sa.Column("entries", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "tenant", name="pk_tenants"),
    )
    op.create_index("ix_tenants_size", "tenants", ["namespace", "entries"])
    op.create_table(
        "wrong_matches",
        sa.Column("namespace", CODE, nullable=False),
        sa.Column("pair", CODE, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "pair", name="pk_wrong_matches"),
    )
