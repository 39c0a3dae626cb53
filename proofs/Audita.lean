import Audita.Theorems.Barrier
import Audita.Theorems.BlameShift
import Audita.Theorems.Contraction
import Audita.Theorems.Deletion
import Audita.Theorems.Groundedness
import Audita.Theorems.Injection
import Audita.Theorems.Monotone
import Audita.Theorems.Production
