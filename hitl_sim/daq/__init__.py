"""The boxes between the rig and the controller: one small interface and its back ends."""
