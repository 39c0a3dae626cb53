<?xml version="1.0" encoding="UTF-8"?>
<opsa-mef>
  <define-fault-tree name="cooling">
    <define-gate name="no-cooling">
      <label>Two of the three pump trains are out</label>
      <atleast min="2">
        <gate name="train-a"/>
        <gate name="train-b"/>
        <gate name="train-c"/>
      </atleast>
    </define-gate>
    <define-gate name="train-a">
      <or>
        <basic-event name="pump-a"/>
        <and><basic-event name="grid"/><basic-event name="diesel-a"/></and>
      </or>
    </define-gate>
    <define-gate name="train-b">
      <or>
        <basic-event name="pump-b"/>
        <and><basic-event name="grid"/><basic-event name="diesel-b"/></and>
      </or>
    </define-gate>
    <define-gate name="train-c">
      <or>
        <basic-event name="pump-c"/>
        <house-event name="c-in-maintenance"/>
      </or>
    </define-gate>
    <define-house-event name="c-in-maintenance"><constant value="false"/></define-house-event>
  </define-fault-tree>
</opsa-mef>
