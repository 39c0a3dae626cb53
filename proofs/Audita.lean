import Audita.Lemmas.Model
import Audita.Verdict
