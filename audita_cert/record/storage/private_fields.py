"""The part of a record that can be encrypted or destroyed: the fields of messages, their salts, and annotations."""

from collections.abc import Sequence
from pathlib import Path

from audita_cert.record.storage.database import Database
from audita_cert.record.storage.vault import ENCRYPTED, Vault
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError

PRIVATE_TABLES = {"openings": "opening", "annotations": "annotations"}
"""The tables that shredding must reach, each with its column. No other holds a field, a salt or an annotation."""
VAULT_EXTENT = "vault-extent"


class PrivateFields(Database):
    vault: Vault | None = None

    def opening(self, position: int) -> str | None:
        sql = "SELECT CAST(opening AS TEXT) FROM openings WHERE position = ?"
        return self._readable(position, self._value(sql, position))

    def annotations(self, position: int) -> str | None:
        sql = "SELECT CAST(annotations AS TEXT) FROM annotations WHERE position = ?"
        return self._readable(position, self._value(sql, position))

    def put_opening(self, position: int, opening: Json) -> None:
        self.put_private("openings", [(position, canonical(opening))])
        self.run("DELETE FROM shredded WHERE position = ?", position)

    def put_private(self, table: str, texts: Sequence[tuple[int, str]]) -> None:
        if texts and (vault := self.vault_to_change()):
            texts = vault.encrypt(texts)
            if (extent := vault.extent()) != self.about(VAULT_EXTENT):
                self.set_about(VAULT_EXTENT, extent)
        self._put(table, "position", PRIVATE_TABLES[table], texts)

    def _readable(self, position: int, text: str | None) -> str | None:
        if text is not None and text.startswith(ENCRYPTED):
            if self.needs_vault():
                raise self.locked()
            if self.vault:
                return self.vault.decrypt(position, text)
        return text

    def needs_vault(self) -> bool:
        """Whether the fields are encrypted, and no vault was given or can be found."""
        return self.vault is None and bool(self.about("vault"))

    def locked(self) -> InputError:
        help = "give its --vault, or work on a copy from `audita fetch`, which takes --vault or --without-fields"
        return InputError("the fields of this record are encrypted", help, self.where)

    def use_vault(self, path: Path) -> None:
        if not (id := self.about("vault")):
            help = "leave out --vault: `audita serve` chooses whether a record is encrypted"
            raise InputError("the fields of this record are not encrypted", help, self.where)
        vault = Vault(path, writable=self.writable)
        if vault.id != id:
            vault.close()
            raise InputError("this is the vault of another record", "give this record's own", vault.where)
        self.vault = vault

    def vault_to_change(self) -> Vault | None:
        """None if the fields are not encrypted. Call it under the write lock."""
        if self.needs_vault():
            raise self.locked()
        if self.vault:
            self.vault.require(self.about(VAULT_EXTENT))
        return self.vault

    def is_shredded(self, position: int) -> bool:
        """A vault remembers even what was shredded after this copy was made."""
        if self.run("SELECT 1 FROM shredded WHERE position = ?", position):
            return True
        return not self.needs_vault() and self.vault is not None and self.vault.is_destroyed(position)

    def _mark_shredded(self, positions: Sequence[int]) -> None:
        self.run_many("INSERT INTO shredded VALUES (?) ON CONFLICT DO NOTHING", [(each,) for each in positions])

    def shred(self, position: int) -> list[str]:
        """Destroy a message's fields and annotations. Return the places in this storage that may still hold them."""
        with self.transaction():
            if vault := self.vault_to_change():
                self._require_key(vault, position)
                vault.destroy(position)
            for table in PRIVATE_TABLES:
                self.run(f"DELETE FROM {table} WHERE position = ?", position)
            self._mark_shredded([position])
        return []

    def _require_key(self, vault: Vault, position: int) -> None:
        """Where a record has no note of its vault's extent, only the ciphertext can show that the key is here."""
        if self.about(VAULT_EXTENT) or vault.is_destroyed(position):
            return
        if self.run("SELECT 1 FROM openings WHERE position = ?", position) and self.opening(position) is None:
            raise vault.out_of_date()
