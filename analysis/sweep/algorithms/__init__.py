"""PCA, ICA, NMF, and the denoising and variational autoencoders."""
