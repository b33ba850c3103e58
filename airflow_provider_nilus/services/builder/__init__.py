"""The pipeline builder. It keeps no state: text and one operation in, text and a picture out."""
